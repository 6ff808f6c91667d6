"""The checks that every backend must pass. Run them with `python3 -m shore.conformance`."""

__all__: list[str] = []
