""" "Have we seen this?": the answer is built here, once, and outlined for the faces that print text."""
