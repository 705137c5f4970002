// SPDX-License-Identifier: GPL-2.0-or-later
// The timeline's card: a list of tracks for the CPUs, one for the vCPUs, and the axis between them.
import {data, summary} from './data.js';
import {byId, element, onChange} from './dom.js';
import {placed} from './rows.js';
import {state} from './state.js';
import {nrSlices, sliceStart} from './time.js';
import {NAME_WIDTH, TrackList} from './track_list.js';
import {cpuTracks, vcpuTracks} from './tracks.js';
import {seconds} from './words.js';

/** @typedef {import('./time.js').SliceRange} SliceRange */

const LEAST_TICK_WIDTH = 80;

const [cpuList, vcpuList] = [new TrackList('cpus', markRanges), new TrackList('vcpus', markRanges)];

/** @param {SliceRange?} range */
function markRanges(range) {
	cpuList.markRange(range);
	vcpuList.markRange(range);
}

/** Its ticks are at round times, since a slice is 1, 2 or 5 times a power of ten. */
function drawAxis() {
	const {start_ns, slice_ns} = data.time;
	const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500].filter(step => /^[125]0*$/.test(`${step * slice_ns}`));
	const step = steps.find(each => each * cpuList.sliceWidth >= LEAST_TICK_WIDTH) || nrSlices;
	const ticks = [];

	for (let slice = 0; (nrSlices - slice) * cpuList.sliceWidth >= LEAST_TICK_WIDTH / 2; slice++)
		if ((start_ns / slice_ns + slice) % step === 0)
			ticks.push(
				placed(
					element('span', '', `${seconds(sliceStart(slice))} s`),
					NAME_WIDTH + slice * cpuList.sliceWidth,
					0,
					LEAST_TICK_WIDTH,
					18,
				),
			);
	byId('axis').replaceChildren(...ticks);
}

function vcpuHint() {
	if (data.time.is_traced)
		return 'From the trace of the scheduler.';

	const source = data.time.vcpus.some(vcpu => vcpu.is_estimated)
		? 'Estimated from polls, for each second.'
		: 'The mean of each second.';

	return `${source} For each moment, record with --waits.`;
}

function drawTracks() {
	const isTimed = summary !== null && summary.tick_ns[state.event] > 0;
	const height = isTimed ? '' : 'The height is the number of samples, beside the most in any slice. ';
	const vcpus = vcpuTracks(state.domain);

	byId('cpus-hint').textContent = `${height}Drag across a range to narrow the page to it.`;
	byId('vcpus-hint').textContent = vcpuHint();
	byId('vcpus-part').hidden = !vcpus.length;
	cpuList.show(cpuTracks(state.event, state.domain));
	vcpuList.show(vcpus);
	drawAxis();
}

const drawTracksOnChange = onChange(drawTracks);

/** @param {object} look another object whenever the size or the theme has changed */
export function drawTimeline(look) {
	byId('time-card').hidden = !data.time.recorded_ns.some(Boolean);
	if (byId('time-card').hidden)
		return;
	drawTracksOnChange(state.event, state.domain, look);
	markRanges(state.range);
}
