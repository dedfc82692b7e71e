"""Trains the three sentence classifiers that ship in `turnwatch/detectors/weights`."""
