"""The learner: solver, calibration, thresholds and the model."""
