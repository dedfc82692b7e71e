"""Trains the models that ship in `turnwatch/detectors/weights`."""
