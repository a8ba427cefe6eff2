"""Work on many images: models, cross-validation, tuning, batches and measurements."""
