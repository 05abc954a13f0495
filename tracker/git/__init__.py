"""The only code that imports dulwich or starts `git`.

dulwich reads and writes objects and swaps refs. The `git` program does content merges, whatever
touches a working tree, and transport, where dulwich gives wrong results. It also walks history.
"""
