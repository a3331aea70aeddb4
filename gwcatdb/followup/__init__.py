"""Follow-up in the strain data: files and libraries in, arrays out. Nothing here touches the database.

Bilby, gwpy and LALSuite are an optional extra, so they are only ever imported through `extra.load`.
"""
