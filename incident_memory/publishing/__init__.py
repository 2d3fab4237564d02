"""The places that we send things to, one module each."""
