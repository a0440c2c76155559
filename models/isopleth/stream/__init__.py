"""Learning a stream of readings with KSR-VQ."""
