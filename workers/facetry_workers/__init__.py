"""The doors and the background roles. They decode, call the service, and encode."""
