"""How a project is tested and set up, as its files show. Nothing is run to find out.

Every command comes from a table here. Only the names of folders and files go into it, quoted.
"""
