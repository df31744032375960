"""Local models: prepared once as int8 ONNX, then run without torch."""
