//! Transfers, and the methods of a vector.

use anywarp::prelude::*;
use rayon::prelude::*;

use crate::row::Row;

pub fn rows() -> Vec<Row> {
    vec![
        Row::call("Stream::upload", 8.0, |case| {
            let (h, stream) = (case.random_u32(0)?.to_vec()?, case.stream.clone());
            let (contest, host) = (case.collects(|| stream.upload(&h))?, h.as_ptr() as usize);
            contest.cub("upload", 0, &[&host])?.std(|out| *out = h.clone())
        }),
        Row::call("DeviceVec::copy_from_host", 8.0, |case| {
            let h = case.random_u32(0)?.to_vec()?;
            case.writes(case.len, |out| out.copy_from_host(&h))?
                .cub("upload", 0, &[&(h.as_ptr() as usize)])?
                .std(|out| out.extend(&h))
        }),
        Row::call("DeviceVec::copy_to_host", 8.0, |case| {
            let ((x, h), mut ours) = (case.input(0)?, vec![0; case.len]);
            case.ours(|| x.copy_to_host(&mut ours))?;
            let mut cub = vec![0u32; case.len];
            case.cub("download", 0, &[&x, &(cub.as_mut_ptr() as usize)])?;
            case.check(|| Ok(ours == cub))?;
            case.against_host(ours).std(|out| out.extend(&h))
        }),
        Row::call("DeviceVec::to_vec", 8.0, |case| {
            let (x, h) = case.input(0)?;
            let ours = case.ours(|| x.to_vec())?;
            case.against_host(ours).std(|out| *out = h.clone())
        }),
        Row::call("DeviceVec::copy_from_pinned", 8.0, |case| {
            let ((x, h), mut pinned) = (case.input(0)?, case.stream.device().pinned(case.len, 0)?);
            x.copy_to_pinned(&mut pinned)?;
            let host = pinned.as_slice()?.as_ptr() as usize;
            case.writes(case.len, |out| out.copy_from_pinned(&pinned))?
                .cub("upload", 0, &[&host])?
                .std(|out| out.extend(&h))
        }),
        Row::call("DeviceVec::copy_to_pinned", 8.0, |case| {
            let ((x, h), device) = (case.input(0)?, case.stream.device());
            let (mut ours, mut cub) = (device.pinned(case.len, 0)?, device.pinned(case.len, 0u32)?);
            case.ours(|| x.copy_to_pinned(&mut ours))?;
            case.cub("download", 0, &[&x, &(cub.as_mut_slice()?.as_mut_ptr() as usize)])?;
            case.check(|| Ok(ours.as_slice()? == cub.as_slice()?))?;
            case.against_host(ours.as_slice()?.to_vec()).std(|out| out.extend(&h))
        }),
        Row::call("DeviceVec::try_clone", 8.0, |case| {
            let (x, h) = case.input(0)?;
            case.collects(|| x.try_clone())?.cub("copy_u32", 0, &[&x])?.std(|out| *out = h.clone())
        }),
        Row::call("DeviceVec::to_device", 8.0, |case| {
            let ((x, h), device) = (case.input(0)?, case.stream.device());
            // The copy is on another stream, which the timing would not wait for.
            let copy = || x.to_device(&device).and_then(|copy| copy.stream().wait().map(|()| copy));
            case.collects(copy)?.std(|out| *out = h.clone())
        }),
        Row::call("DeviceVec::extend", 8.0, |case| {
            let (x, h) = case.input(0)?;
            case.writes(case.len, |out| emptied(out).extend(x.iter()))?
                .cub("copy_u32", 0, &[&x])?
                .std(|out| out.extend(&h))
        }),
        Row::call("DeviceVec::extend_from_slice", 8.0, |case| {
            let (x, h) = case.input(0)?;
            case.writes(case.len, |out| emptied(out).extend_from_slice(x.as_slice()))?
                .cub("copy_u32", 0, &[&x])?
                .std(|out| out.extend(&h))
        }),
        Row::call("DeviceVec::extend_from_host", 8.0, |case| {
            let h = case.random_u32(0)?.to_vec()?;
            case.writes(case.len, |out| emptied(out).extend_from_host(&h))?
                .cub("upload", 0, &[&(h.as_ptr() as usize)])?
                .std(|out| out.extend(&h))
        }),
        Row::call("DeviceVec::resize", 4.0, |case| {
            let len = case.len;
            case.writes(len, |out| emptied(out).resize(len, 7u32))?
                .cub("fill", 7, &[])?
                .std(|out| out.resize(len, 7))
        }),
        Row::call("DeviceVec::fill/12_bytes", 12.0, |case| {
            let len = case.len;
            case.writes(len, |out| out.fill([1u32, 2, 3]))?.std(|out| out.resize(len, [1, 2, 3]))
        }),
        Row::call("Stream::filled", 4.0, |case| {
            let (len, stream) = (case.len, case.stream.clone());
            case.collects(|| stream.filled(len, 7u32))?
                .cub("fill", 7, &[])?
                .rayon(|out| out.par_extend(rayon::iter::repeat_n(7, len)))?
                .std(|out| *out = vec![7; len])
        }),
    ]
}

fn emptied(vector: &mut DeviceVec<u32>) -> &mut DeviceVec<u32> {
    vector.truncate(0);
    vector
}
