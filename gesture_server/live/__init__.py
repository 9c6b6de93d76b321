"""The running service: the library, the sensors, recent events and their listeners."""
