"""The only code that imports dulwich or starts `git`.

dulwich reads objects and refs and encodes new objects, and `locks.LockFile` writes both. The `git`
program does content merges, whatever touches a working tree, and transport, where dulwich gives
wrong results. It also walks history.
"""
