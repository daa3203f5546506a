"""The built-in U-Nets' sizes and layer names, readable without loading torch."""

# Channels from the first encoder block to the bottleneck, and convolutions in each block.
ARCHITECTURES = {
    "l-unet": ((16, 16, 16, 16, 16), 1),
    "s-unet": ((64, 128, 256, 512, 1024), 2),
}

# The paper's five layers: the first convolution of each decoder block, and the head.
PAPER_LAYERS = {
    "dec.0.0": "Dec4",
    "dec.1.0": "Dec3",
    "dec.2.0": "Dec2",
    "dec.3.0": "Dec1",
    "head": "FL",
}
