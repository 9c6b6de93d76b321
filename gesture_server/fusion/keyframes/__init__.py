"""Xu, Hou, Liang et al., "Action recognition using weighted fusion of depth images and skeleton's
key frames", Multimedia Tools and Applications 78, 2019. docs/fusion.md lists our departures.
"""
