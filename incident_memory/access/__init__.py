"""Access control: named tokens, and the browser sign-ins made with them."""
