"""The one durable queue, for work that must survive a restart."""
