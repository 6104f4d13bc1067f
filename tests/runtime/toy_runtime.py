"""A runtime from outside the package: ONNX's reference evaluator, with three faults of its own."""

import os

import onnx
from onnx.reference import ReferenceEvaluator


class Toy:
    def __init__(self, model):
        proto = onnx.load_from_string(model.whole())
        kinds = {node.op_type for node in proto.graph.node}
        if model.option == "refuses" and "Tanh" in kinds:
            raise NotImplementedError("no kernel for Tanh")
        if model.option == "crashes" and "Sigmoid" in kinds:
            os.abort()
        for node in proto.graph.node:
            if model.option == "errs" and node.op_type == "Add":
                node.op_type = "Sub"
        self._evaluator = ReferenceEvaluator(proto)
        self.notes = ["It is only a toy."]

    def run(self, feeds):
        return dict(zip(self._evaluator.output_names, self._evaluator.run(None, feeds), strict=True))
