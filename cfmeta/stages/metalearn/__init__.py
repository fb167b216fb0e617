"""Every learner on every target and feature set, validated without leaks."""
