"""Turns deliveries into incidents, and queues the slow work that follows."""
