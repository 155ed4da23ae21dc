"""CrowdED's search over every two-stage design."""
