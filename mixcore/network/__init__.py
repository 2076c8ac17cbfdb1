"""The pretrained network `MSD_musicnn`, by Pons and Serra (2019), run without TensorFlow."""
