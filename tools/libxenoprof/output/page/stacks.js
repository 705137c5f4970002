// SPDX-License-Identifier: GPL-2.0-or-later
// The frames, the stacks and the domains. None of it changes.
import {data, numbers} from './data.js';

export const LAYER = {user: 0, kernel: 1, xen: 2, gap: 3, domain: 4, process: 5};
export const MODE_NAMES = ['User', 'Kernel', 'Xen'];

export const frames = Array.from({length: numbers.frames.length / 4}, (_, i) => ({
	name: data.strings[numbers.frames[4 * i]],
	image: data.strings[numbers.frames[4 * i + 1]],
	layer: numbers.frames[4 * i + 2],
	isInlined: numbers.frames[4 * i + 3] === 1,
}));

/** @param {number} frame */
export const isFunction = frame => frames[frame].layer < LAYER.gap;

/** Stacks are sorted. sharedDepth has how many frames each shares with the one before. */
export const {start: stackStart, shared: sharedDepth, path: stackPath} = numbers.stacks;
export const nrStacks = stackStart.length - 1;
export const deepestStack = sharedDepth.reduce(
	(most, _, stack) => Math.max(most, stackStart[stack + 1] - stackStart[stack]),
	0,
);

/** For each stack, the place of the frame that has its samples as its own: the innermost that is not inlined. */
export const ownPlace = stackStart.slice(1).map(end => {
	let place = end - 1;

	while (frames[stackPath[place]].isInlined)
		place--;
	return place;
});

/** @typedef {{lo: number, hi: number}} StackRange from one stack up to another */

const domainsByFrame = new Map(data.roots.map(({domain, frame}) => [frame, domain]));

/** @param {number} stack */
export const domainOf = stack => domainsByFrame.get(stackPath[stackStart[stack]]) || 0;

function findDomainRanges() {
	/** @type {Map<number, StackRange>} */
	const ranges = new Map();

	for (let lo = 0, hi = 0; lo < nrStacks; lo = hi) {
		while (hi < nrStacks && stackPath[stackStart[hi]] === stackPath[stackStart[lo]])
			hi++;
		ranges.set(domainOf(lo), {lo, hi});
	}
	return ranges;
}

export const domainRanges = findDomainRanges();

/**
 * @param {number?} domain null for all
 * @returns {StackRange}
 */
export const stacksOf = domain =>
	domain === null ? {lo: 0, hi: nrStacks} : domainRanges.get(domain) || {lo: 0, hi: 0};

export const domainsById = new Map(data.domains.map(domain => [domain.domain, domain]));

/** @param {number} id A diff adds 65,536 to the id of a domain that is gone, if another has that now. */
export function domainName(id) {
	const known = domainsById.get(id);

	return known && known.name ? `${id % 65536} ${known.name}` : `${id % 65536}`;
}
