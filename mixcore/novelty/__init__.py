"""How far music lies outside a library: the calibrated detector, and Flexer's two rules."""
