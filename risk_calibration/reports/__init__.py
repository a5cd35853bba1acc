"""What every report is made of: one page, one plot style, and the plots that several reports share.

`page` and `figures` load Jinja and matplotlib, which are slow, so import them only when a report is asked for.
Nothing here imports the analyses that write reports, which build on this.
"""
