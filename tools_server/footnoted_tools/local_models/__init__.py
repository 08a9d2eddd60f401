"""Small models that run on this machine, on onnxruntime."""
