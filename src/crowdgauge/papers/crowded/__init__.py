"""CrowdED, by Zaveri, Hernández Serrano and Dumontier."""
