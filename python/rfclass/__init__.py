"""Tell what is on the air and which device sent it."""
