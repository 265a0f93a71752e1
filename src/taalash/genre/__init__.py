"""(model, audio) -> genre: one answer, a timeline, or a stream of answers."""
