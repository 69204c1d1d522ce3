"""Every setting, declared once. Options, keywords, grids, files and messages derive from that.

Nothing here imports a heavy library, since `portfolio --help` reads it all.
"""
