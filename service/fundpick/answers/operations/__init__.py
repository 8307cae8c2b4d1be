"""Jobs, and the health of the service."""
