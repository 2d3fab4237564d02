"""Turns senders' deliveries into incidents: groups alerts into episodes, and writes them."""
