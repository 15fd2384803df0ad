"""From stored transmissions to answers: channels, senders, duty cycles and what has changed."""
