// SPDX-License-Identifier: GPL-2.0-or-later
// The slices of the run, and ranges of them as --time has those.
import {data} from './data.js';
import {seconds} from './words.js';

/** @typedef {{from: number, until: number}} SliceRange from one slice up to another */

export const nrSlices = data.time.recorded_ns.length;

/**
 * When the slice begins, in ns from the start of the run. The first and the last may be short.
 * @param {number} slice
 */
export function sliceStart(slice) {
	const {start_ns, slice_ns, from_ns, until_ns} = data.time;

	return Math.max(from_ns, Math.min(until_ns, start_ns + slice * slice_ns));
}

/** @param {SliceRange} range */
export function rangeText({from, until}) {
	const isOpen = until === nrSlices && data.time.ends_run;

	return `${seconds(sliceStart(from))},${isOpen ? '' : seconds(sliceStart(until))}`;
}

/**
 * The slices that it touches; null if that is all of them or none.
 * @param {string} text
 * @returns {SliceRange?}
 */
export function parseRange(text) {
	const [first, last] = text.split(',').map(bound => (bound.trim() ? Math.round(Number(bound) * 1e9) : null));
	const {start_ns, slice_ns} = data.time;
	const from = Math.max(0, Math.floor(((first || 0) - start_ns) / slice_ns));
	const until = last === null ? nrSlices : Math.min(nrSlices, Math.ceil((last - start_ns) / slice_ns));

	return from < until && until - from < nrSlices ? {from, until} : null;
}
