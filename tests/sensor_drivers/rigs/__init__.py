"""Stand-ins for sensor hardware, which sit underneath the real sensor libraries."""
