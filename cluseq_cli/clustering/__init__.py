"""The CLUSEQ loop, the steps that it is handed, and the presets that choose them."""
