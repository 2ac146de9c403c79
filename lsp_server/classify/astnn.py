"""The ASTNN of Zhang et al. (ICSE 2019), in NumPy and without recursion.

Its tree encoder is linear, so a node's vector is the sum of the projected embeddings in its
subtree, which in pre-order is a run of the nodes.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from lsp_server.classify.encoding import Encoded, Floats


class Networks:
    """Several of one size. They run in step, both ways at once, as a step is mostly overhead."""

    def __init__(self, networks: Sequence[Mapping[str, Floats]]) -> None:
        def stacked(name: str) -> Floats:
            return np.stack([network[name] for network in networks])

        def both_ways(name: str) -> Floats:
            return np.concatenate([stacked(f"forward.{name}"), stacked(f"backward.{name}")])

        self.count = len(networks)
        self._tokens = np.hstack([network["tokens"] for network in networks])
        self._facts = stacked("facts.weight"), stacked("facts.bias")
        self._output = stacked("output.weight"), stacked("output.bias")
        self._input = both_ways("weight_ih").transpose(0, 2, 1), both_ways("bias_ih")[:, None]
        recurrent = np.ascontiguousarray(both_ways("weight_hh").transpose(0, 2, 1))
        self._recurrent = recurrent, both_ways("bias_hh")[:, None]

    def run(self, encoded: Encoded) -> tuple[Floats, Floats]:
        """Their mean logits, and how much each statement adds to each of those."""
        states = self.states(encoded)
        pooled = states.max(axis=1)
        facts = np.maximum(self._facts[0] @ encoded.features + self._facts[1], 0)
        output, bias = self._output
        logits = (output @ np.hstack([pooled, facts])[:, :, None])[:, :, 0] + bias
        # Each pooled value comes from one statement. What it adds over the mean is that one's.
        winners = states.argmax(axis=1)[:, None] == np.arange(states.shape[1])[:, None]
        gains = winners * (pooled - states.mean(axis=1))[:, None]
        shares = gains @ output[:, :, : pooled.shape[1]].transpose(0, 2, 1)
        return logits.mean(axis=0), shares.mean(axis=0)

    def states(self, encoded: Encoded) -> Floats:
        """For each network, both GRUs' states at each statement. Their maximum is its vector."""
        statements = self._statements(encoded)
        states = self._recur(np.concatenate([statements, statements[:, ::-1]]))
        return np.concatenate([states[: self.count], states[self.count :, ::-1]], axis=2)

    def _statements(self, encoded: Encoded) -> Floats:
        tokens, ends = encoded.tokens.tolist(), encoded.ends.tolist()
        vectors: dict[object, Floats] = {}
        rows = []
        for start in encoded.starts.tolist():
            end = ends[start]
            key = *tokens[start:end], *[last - start for last in ends[start:end]]
            if key not in vectors:
                nodes = np.arange(start, end)
                within = (nodes >= nodes[:, None]) & (nodes < encoded.ends[start:end, None])
                vectors[key] = (within @ self._tokens[encoded.tokens[start:end]]).max(axis=0)
            rows.append(vectors[key])
        return np.array(rows).reshape(len(rows), self.count, -1).transpose(1, 0, 2)

    def _recur(self, inputs: Floats) -> Floats:
        """GRUs, with torch's order of gates: reset, update, new."""
        recurrent, bias = self._recurrent
        driven = (inputs @ self._input[0] + self._input[1]).transpose(1, 0, 2)[:, :, None]
        size = recurrent.shape[1]
        states = np.zeros((len(driven) + 1, len(inputs), 1, size), dtype=np.float32)
        # Each step fills the same arrays, which spares it the making of arrays and of views.
        echo, half = np.empty_like(driven[0]), np.array(0.5, np.float32)
        gates, new = np.empty_like(echo[..., size:]), np.empty_like(states[0])
        to_gates, to_new = np.split(echo, [2 * size], axis=-1)
        reset, update = np.split(gates, 2, axis=-1)
        drives = np.split(driven, [2 * size], axis=-1)
        for state, after, gate_drive, new_drive in zip(states, states[1:], *drives, strict=False):
            np.matmul(state, recurrent, out=echo)
            echo += bias
            np.add(gate_drive, to_gates, out=gates)
            gates *= half
            np.tanh(gates, out=gates)
            gates *= half
            gates += half
            np.multiply(reset, to_new, out=new)
            new += new_drive
            np.tanh(new, out=new)
            np.subtract(state, new, out=after)
            after *= update
            after += new
        return states[1:, :, 0].transpose(1, 0, 2)
