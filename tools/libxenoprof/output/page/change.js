// SPDX-License-Identifier: GPL-2.0-or-later
// What has changed between the two sides of a diff, by the rules of analysis/diff.c.
import {comparison} from './data.js';
import {state} from './state.js';
import {duration, percent, points} from './words.js';

/** @typedef {import('./selection.js').Pair} Sides the samples after, and those before */

/**
 * In percentage points.
 * @param {number} after
 * @param {number} before
 * @param {Sides} wholes
 */
export function pointsOf(after, before, wholes) {
	return (wholes[0] ? (100 * after) / wholes[0] : 0) - (wholes[1] ? (100 * before) / wholes[1] : 0);
}

/**
 * By the z-test of two proportions.
 * @param {Sides} samples
 * @param {Sides} wholes
 */
export function verdictOf([after, before], wholes) {
	const change = pointsOf(after, before, wholes) / 100;
	const pooled = (after + before) / (wholes[0] + wholes[1]);
	const standardError = Math.sqrt(pooled * (1 - pooled) * (1 / wholes[0] + 1 / wholes[1]));

	if (!comparison || !wholes[0] || !wholes[1] || Math.abs(change) <= comparison.noise_limit * standardError)
		return 'noise';
	if (!before || !after)
		return after ? 'new' : 'gone';
	return change > 0 ? 'grew' : 'shrank';
}

/** The CPU time that a sample of each side stands for; null unless both are known. */
export function sampleTimes() {
	const times = comparison ? [comparison.after, comparison.before].map(side => side.sample_ns[state.event]) : [0];

	return times.every(ns => ns > 0) ? times : null;
}

/**
 * @param {Sides} samples
 * @param {Sides} wholes
 */
export function describeChange(samples, wholes) {
	const [after, before] = samples;
	const times = sampleTimes();
	const shares = `${percent(before, wholes[1])} → ${percent(after, wholes[0])}`;
	const cpu = times ? `; CPU time ${duration(before * times[1])} → ${duration(after * times[0])}` : '';

	return `${shares} (${points(pointsOf(after, before, wholes))} points, ${verdictOf(samples, wholes)})${cpu}`;
}
