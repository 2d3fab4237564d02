"""The face that Slack calls: it takes requests. `publishing/` renders and sends the messages."""
