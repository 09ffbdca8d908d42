"""Many classes at once on 1280x1024, one thread: against linemod, and the hierarchy's gain."""

import resource
import time
from functools import partial

import numpy as np

import shapesieve as ss
from benchmarks.timing import side_by_side
from testbed.generators import Case, drawing, glyph_page
from testbed.rendering import cluttered_scene, random_part, template_of
from testbed.scoring import judge
from testbed.trials import without_merging


def hundred_classes():
    rng = np.random.default_rng(1)
    figures = {str(number): random_part(rng, 64) for number in range(100)}
    templates = {label: template_of(figure) for label, figure in figures.items()}
    return Case(templates, {}, *cluttered_scene(rng, figures, 1024, 1280, 20), {})


def many_classes():
    from benchmarks.linemod_peer import Linemod, Settings

    (hundred, _, scene, instances, _), rng, jobs = hundred_classes(), np.random.default_rng(3), []
    templates = hundred | {str(n): template_of(random_part(rng, 64)) for n in range(100, 1000)}
    for shapes in hundred, templates:
        start = time.perf_counter()
        model = ss.Model.build(shapes, threads=1)
        seconds, peak = (
            time.perf_counter() - start,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        )
        outcome = judge(model.find(scene), instances, dict.fromkeys(shapes, 64), {})
        print(
            f"{len(shapes)} classes: built in {seconds:.1f} s, peak {peak / 1024:.0f} MB; "
            f"{outcome.found} of {len(instances)} found, {len(outcome.false)} false"
        )
        jobs.append(partial(model.find, scene, threads=1))
    for threshold in 90, 85:
        peer = Linemod(hundred, (-180, 180), (1, 1), Settings(threshold=threshold))
        prepared = peer.prepare(scene)
        ours, thousand, theirs = side_by_side(*jobs, partial(peer.match, prepared))
        seen = peer.labels_near(prepared, instances)
        print(
            f"linemod at {threshold}: {theirs:.0f} ms, {seen} found; ours {ours:.0f} ms "
            f"({theirs / ours:.1f} times faster); "
            f"1,000 classes cost {thousand / ours:.1f} times 100"
        )


def hierarchy_gain():
    rng = np.random.default_rng(2)
    cases = {f"{n} glyphs on a page": glyph_page(rng, n) for n in (7, 40)} | {
        "drawing": drawing(rng)
    }
    cases["20 glyphs in dense clutter"] = glyph_page(rng, 20, cluttered=True)
    for name, case in cases.items():
        model = ss.Model.build(case.templates, **case.options)
        jobs = [partial(m.find, case.image, threads=1) for m in (model, without_merging(model))]
        merged, plain = side_by_side(*jobs)
        first, second = (sorted((m.label, round(m.x), round(m.y)) for m in job()) for job in jobs)
        print(
            f"{name}: merging is {plain / merged:.2f} times faster; same matches: {first == second}"
        )
        for level in jobs[0]().levels:
            print(f"    {level.name}: {level.tests:,} tests, {level.survivors:,} survivors")


if __name__ == "__main__":
    ss.Model.build(template_of(random_part(np.random.default_rng(0), 64)))  # compile off the clock
    many_classes()
    hierarchy_gain()
