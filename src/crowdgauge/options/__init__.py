"""Every option, declared once. Arguments, flags, the study file's keys and form fields derive from these.

Each module is a table of the options of one question. None loads a numerical library, since `--help` reads them.
"""
