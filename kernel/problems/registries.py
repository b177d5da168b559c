"""The fixed words from which variants draw their names and units. Order matters: a seed indexes it."""

__all__ = ["ENTITY_REGISTRY", "MEASURE_REGISTRY", "PUBLIC_WORDS", "UNIT_REGISTRY"]

ENTITY_REGISTRY = (
    "Alaric", "Boniface", "Caspian", "Dagfinn", "Evander", "Fyodor", "Gawain", "Hyperion", "Isidore",
    "Jolyon", "Kwabena", "Leofric", "Mungo", "Nikodem", "Oberon", "Peregrine", "Quillon", "Rurik", "Soren",
    "Tancred", "Ulric", "Vasco", "Wren", "Xerxes", "Yorick", "Zoltan",
)  # fmt: skip

UNIT_REGISTRY = (
    "amulets", "bobbins", "chalices", "dirigibles", "easels", "flagons", "geodes", "harpoons", "ingots",
    "javelins", "kazoos", "lanterns", "mandolins", "nebulae", "obelisks", "prisms", "quivers", "rubies",
    "sextants", "thimbles", "urns", "vials", "winches", "xylophones", "yurts", "zithers",
)  # fmt: skip

MEASURE_REGISTRY = ("cubits", "drams", "fathoms", "firkins", "furlongs")
"""Stand-ins for the units of which one can hold a fraction."""

PUBLIC_WORDS = frozenset({"Wren"})
"""Registry words that the public cases use. They are never drawn."""
