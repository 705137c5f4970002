// SPDX-License-Identifier: GPL-2.0-or-later
// One function's samples, callers and callees, as "xenoprof report --callers" and "--callees" have them.
import {remembered} from './dom.js';
import {stacksFor} from './selection.js';
import {frames, LAYER, ownPlace, stackPath, stackStart} from './stacks.js';

/**
 * @typedef {import('./selection.js').Pair} Pair
 * @typedef {import('./selection.js').Selection} Selection
 * @typedef {import('./state.js').FunctionRef} FunctionRef
 */

/** Stands for the caller of a function that is the outermost of its stack. */
export const NO_CALLER = frames.length;

/** Where some stacks have the frame. That holds whatever the range of time. */
const placesOf = remembered((/** @type {number} */ frame, /** @type {number} */ lo, /** @type {number} */ hi) => {
	const path = stackPath.subarray(0, stackStart[hi]);
	const places = [];

	for (let place = path.indexOf(frame, stackStart[lo]); place >= 0; place = path.indexOf(frame, place + 1))
		places.push(place);
	return places;
});

/** Samples by frame. Each frame has a stack's samples once, even in a recursion. */
class FrameCounts {
	/** @param {Float64Array[]} sides */
	constructor([first, second]) {
		this.first = first;
		this.second = second;
		this.sums = new Float64Array(2 * (NO_CALLER + 1));
		this.lastStack = new Int32Array(NO_CALLER + 1).fill(-1);
		/** @type {number[]} */
		this.seen = [];
	}

	/**
	 * @param {number} frame
	 * @param {number} stack
	 */
	add(frame, stack) {
		if (this.lastStack[frame] === stack)
			return;
		if (this.lastStack[frame] < 0)
			this.seen.push(frame);
		this.lastStack[frame] = stack;
		this.sums[2 * frame] += this.first[stack];
		this.sums[2 * frame + 1] += this.second[stack];
	}

	/**
	 * @param {number} frame
	 * @returns {Pair}
	 */
	of(frame) {
		return [this.sums[2 * frame], this.sums[2 * frame + 1]];
	}

	rows() {
		return this.seen.map(frame => ({frame, samples: this.of(frame)}));
	}
}

/**
 * @param {Selection} selection
 * @param {FunctionRef} ref
 */
export function describeFunction(selection, ref) {
	const {lo, hi} = stacksFor(selection, ref);
	const [own, total, callers, callees] = [0, 1, 2, 3].map(() => new FrameCounts(selection.weights.sides));
	let stack = lo;

	for (const place of placesOf(ref.frame, lo, hi)) {
		const caller = stackPath[place - 1];

		while (stackStart[stack + 1] <= place)
			stack++;
		total.add(ref.frame, stack);
		if (place === ownPlace[stack])
			own.add(ref.frame, stack);
		callers.add(frames[caller].layer > LAYER.gap ? NO_CALLER : caller, stack);
		if (place + 1 < stackStart[stack + 1])
			callees.add(stackPath[place + 1], stack);
	}
	return {own: own.of(ref.frame), total: total.of(ref.frame), callers: callers.rows(), callees: callees.rows()};
}
