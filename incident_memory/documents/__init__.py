"""The one Markdown reader, with the times, zones and section names that it needs."""
