"""What outside names do. The knowledge is in `data/`; docs/catalogue.md describes its format."""

from guards.catalogue.entries import UNPROVEN, Case, Concern, Entry, SecondRule
from guards.catalogue.lookup import Catalogue, standard_catalogue

__all__ = ["UNPROVEN", "Case", "Catalogue", "Concern", "Entry", "SecondRule", "standard_catalogue"]
