// SPDX-License-Identifier: GPL-2.0-or-later
// What the timeline shows: who had each CPU, and what each vCPU did, in each slice.
import {domainColour, domainRanks} from './colours.js';
import {data, numbers, summary} from './data.js';
import {remembered} from './dom.js';
import {domainName} from './stacks.js';
import {nrSlices} from './time.js';

/**
 * @typedef {{name: string, colour: string}} Kind
 * @typedef {{kind: Kind, share: number, samples?: number}} Part of one slice of a track, from the bottom up
 * @typedef {{name: string, parts: (slice: number) => Part[]}} Track
 */

/** Owners of samples that are no domain. */
const [IDLE_OWNER, LEFT_OUT_OWNER] = [32767, 65535];
/** The timer's tick has a random place in its period, so a slice may lack nearly two with none missed. */
const JITTER_TICKS = 2;
const USUAL_MISSED_SHARE = 0.05;
const PARTS_OF_SLICE = 10000;

/** The timeline hatches what has this colour. */
export const UNKNOWN_COLOUR = 'var(--hatch)';

const KINDS = {
	idle: {name: 'Idle', colour: 'var(--idle)'},
	unsampled: {name: 'Idle, or not sampled', colour: 'var(--idle)'},
	unpolled: {name: 'Idle, or polls missed', colour: UNKNOWN_COLOUR},
	missed: {name: 'Missed, lost or not sampled', colour: UNKNOWN_COLOUR},
	unrecorded: {name: 'Not recorded', colour: 'var(--card)'},
	leftOut: {name: 'Filtered out', colour: 'var(--others)'},
	others: {name: 'Other domains', colour: 'var(--others)'},
	idleEvents: {name: 'While idle', colour: 'var(--blocked)'},
	notRunning: {name: 'Not running', colour: 'var(--idle)'},
	unknown: {name: 'Unknown', colour: UNKNOWN_COLOUR},
};

/** Where idle time takes no samples. Polling counts its missed rounds, but not when they were. */
const restKind = data.notes.some(({kind}) => kind === 'polls-missed') ? KINDS.unpolled : KINDS.unsampled;

/** As enum xp_state has them. */
const STATE_KINDS = [
	{name: 'Running', colour: 'var(--running)'},
	{name: 'Waiting for a CPU', colour: 'var(--waiting)'},
	{name: 'Capped', colour: 'var(--capped)'},
	{name: 'Paused', colour: 'var(--paused)'},
	{name: 'Blocked', colour: 'var(--blocked)'},
];

const domainKinds = new Map(
	data.domains.map(({domain}) => [domain, {name: domainName(domain), colour: domainColour(domain)}]),
);

/**
 * How much of the slice a recording covers. The first and the last may be short, and are then whole.
 * @param {number} slice
 */
function recordedShare(slice) {
	const isEnd = slice === 0 || slice === nrSlices - 1;

	return isEnd ? 1 : Math.min(1, data.time.recorded_ns[slice] / data.time.slice_ns);
}

/**
 * @param {Part[]} parts of the time that was recorded
 * @param {number} slice
 */
function ofSlice(parts, slice) {
	const recorded = recordedShare(slice);

	for (const part of parts)
		part.share *= recorded;
	return [...parts, {kind: KINDS.unrecorded, share: 1 - recorded}].filter(({share}) => share > 0.0005);
}

/** Scratch, by owner. */
const ownerSums = new Float64Array(LEFT_OUT_OWNER + 1);

/** The cells of one event: one for each CPU and slice. */
class CpuCells {
	/** @param {number} event */
	constructor(event) {
		const {start, pairs} = numbers.cells;
		const counted = summary ? summary.cpus : [];

		this.cpus = data.time.cpus;
		this.totals = new Float64Array(this.cpus.length * nrSlices);
		this.start = start.subarray(event * this.totals.length);
		for (let cell = 0; cell < this.totals.length; cell++)
			for (let at = this.start[cell]; at < this.start[cell + 1]; at += 2)
				this.totals[cell] += pairs[at + 1];
		this.fullest = this.totals.reduce((most, samples) => Math.max(most, samples), 1);
		this.tickNs = (summary && summary.tick_ns[event]) || 0;
		this.lossy = new Set(
			counted
				.filter(cpu => cpu.missed + cpu.lost > USUAL_MISSED_SHARE * cpu.taken)
				.map(({cpu}) => cpu),
		);
	}

	/**
	 * Of one CPU: the samples that would fill the slice, and how many of those should have been there and are not.
	 * @param {number} index
	 * @param {number} slice
	 */
	capacity(index, slice) {
		const samples = this.totals[index * nrSlices + slice];

		if (!summary || !this.tickNs)
			return {room: this.fullest, missed: 0};

		const room = Math.max(samples, data.time.recorded_ns[slice] / this.tickNs);

		if (!summary.has_idle)
			return {room, missed: 0};

		const isJitter = samples > 0 && room - samples < JITTER_TICKS && !this.lossy.has(this.cpus[index]);

		return isJitter ? {room: samples, missed: 0} : {room, missed: room - samples};
	}

	/**
	 * @param {number[]} indexes of the CPUs to add up
	 * @param {number} slice
	 */
	add(indexes, slice) {
		const {pairs} = numbers.cells;
		const sum = {
			room: 0,
			missed: 0,
			samples: 0,
			owners: /** @type {number[]} */ ([]),
			counts: /** @type {number[]} */ ([]),
		};

		for (const index of indexes) {
			const {room, missed} = this.capacity(index, slice);
			const cell = index * nrSlices + slice;

			sum.room += room;
			sum.missed += missed;
			sum.samples += this.totals[cell];
			for (let at = this.start[cell]; at < this.start[cell + 1]; at += 2) {
				if (!ownerSums[pairs[at]])
					sum.owners.push(pairs[at]);
				ownerSums[pairs[at]] += pairs[at + 1];
			}
		}
		for (const owner of sum.owners) {
			sum.counts.push(ownerSums[owner]);
			ownerSums[owner] = 0;
		}
		return sum;
	}
}

const cellsOf = remembered((/** @type {number} */ event) => {
	const cells = new CpuCells(event);
	const all = cells.cpus.map((_, index) => index);

	return {cells, host: Array.from({length: nrSlices}, (_, slice) => cells.add(all, slice))};
});

/**
 * @param {ReturnType<CpuCells['add']>} sum
 * @param {boolean} isTimed
 * @param {number?} chosen
 */
function cpuParts({room, missed, samples, owners, counts}, isTimed, chosen) {
	const part = (/** @type {Kind} */ kind, /** @type {number} */ number) => ({
		kind,
		share: number / (room || 1),
		samples: number,
	});
	const of = (/** @type {number} */ owner) => counts[owners.indexOf(owner)] || 0;
	const rankOf = (/** @type {number} */ index) => domainRanks.get(owners[index]) || 0;
	const isShown = (/** @type {number} */ index) =>
		chosen === null ? domainKinds.has(owners[index]) : owners[index] === chosen;
	const shown = [...owners.keys()]
		.filter(isShown)
		.sort((a, b) => rankOf(a) - rankOf(b))
		.map(index => part(domainKinds.get(owners[index]) || KINDS.others, counts[index]));
	const others = shown.reduce((rest, each) => rest - each.samples, samples - of(IDLE_OWNER) - of(LEFT_OUT_OWNER));

	return [
		...shown,
		part(KINDS.others, others),
		part(KINDS.leftOut, of(LEFT_OUT_OWNER)),
		{kind: KINDS.missed, share: missed / (room || 1)},
		part(isTimed ? KINDS.idle : KINDS.idleEvents, of(IDLE_OWNER)),
		{kind: restKind, share: isTimed ? (room - missed - samples) / (room || 1) : 0},
	];
}

/**
 * The whole host, if it has several CPUs, and then each.
 * @param {number} event
 * @param {number?} domain
 * @returns {Track[]}
 */
function makeCpuTracks(event, domain) {
	const {cells, host} = cellsOf(event);
	const track = (/** @type {string} */ name, /** @type {(slice: number) => typeof host[0]} */ sumOf) => ({
		name,
		parts: (/** @type {number} */ slice) =>
			ofSlice(cpuParts(sumOf(slice), cells.tickNs > 0, domain), slice),
	});
	const each = cells.cpus.map((cpu, index) => track(`CPU ${cpu}`, slice => cells.add([index], slice)));

	return each.length > 1 ? [track(`All ${each.length} CPUs`, slice => host[slice]), ...each] : each;
}

const tracksOfAll = remembered(makeCpuTracks);

/**
 * Those of all domains are kept, and so are their pictures, which take the longest.
 * @param {number} event
 * @param {number?} domain
 */
export const cpuTracks = (event, domain) => (domain === null ? tracksOfAll(event, null) : makeCpuTracks(event, domain));

/**
 * @param {number} index among the page's vCPUs
 * @param {number} slice
 */
function vcpuParts(index, slice) {
	const first = (index * nrSlices + slice) * STATE_KINDS.length;
	const whole = (PARTS_OF_SLICE * data.time.recorded_ns[slice]) / data.time.slice_ns;
	const known = [...numbers.states.subarray(first, first + STATE_KINDS.length)];
	const sum = known.reduce((a, b) => a + b);
	const parts = known.map((part, state) => ({kind: STATE_KINDS[state], share: part / Math.max(whole, sum, 1)}));
	const rest = data.time.vcpus[index].lacks_waits ? KINDS.notRunning : KINDS.unknown;

	return ofSlice([...parts, {kind: rest, share: 1 - sum / Math.max(whole, sum, 1)}], slice);
}

/**
 * @param {number?} domain
 * @returns {Track[]}
 */
export function vcpuTracks(domain) {
	return data.time.vcpus
		.map((vcpu, index) => ({...vcpu, index}))
		.filter(vcpu => domain === null || vcpu.domain === domain)
		.sort((a, b) => a.domain - b.domain || a.vcpu - b.vcpu)
		.map(vcpu => ({
			name: `${domainName(vcpu.domain)} vCPU ${vcpu.vcpu}`,
			parts: slice => vcpuParts(vcpu.index, slice),
		}));
}

/**
 * The kinds for the key of some tracks: the busiest domains, and whatever else they have.
 * @param {Set<Kind>} seen
 */
export function kindsInOrder(seen) {
	const domains = [...domainRanks.keys()].flatMap(id => domainKinds.get(id) || []).filter(kind => seen.has(kind));

	return {domains, rest: [...STATE_KINDS, ...Object.values(KINDS)].filter(kind => seen.has(kind))};
}
