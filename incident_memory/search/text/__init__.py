"""From text to what is compared: terms, signatures, passages and folded logs."""
