"""Reading metrics as Prometheus would."""

from prometheus_client.parser import text_string_to_metric_families

from memline.monitoring.prometheus import Exposition
from tests.support.inside import runtime_of


def samples(text):
    """Each value, by its name and then its labels' values in the order of the labels' names."""
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def scrape(memline):
    return samples(Exposition(runtime_of(memline)).render().decode())
