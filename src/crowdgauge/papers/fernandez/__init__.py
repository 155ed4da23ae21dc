"""The ratings paper, by Fernández, Harel, Ipeirotis and McAllister."""
