"""Local models: exported once to int8 ONNX, then run without torch."""
