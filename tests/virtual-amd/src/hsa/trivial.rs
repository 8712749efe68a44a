//! The calls that have nothing to do on this card, and those that it does not offer.
//! They ignore their arguments, which the C calling convention allows.

use super::{SUCCESS, Status};
use crate::fatal;

macro_rules! succeed {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            SUCCESS
        }
    )*};
}

macro_rules! refuse {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            fatal(concat!(stringify!($name), " is not implemented"))
        }
    )*};
}

succeed! {
    hsa_init hsa_shut_down hsa_executable_freeze hsa_queue_destroy hsa_signal_destroy
    hsa_memory_register hsa_memory_deregister hsa_amd_agents_allow_access hsa_amd_coherency_set_type
    hsa_amd_profiling_async_copy_enable hsa_amd_profiling_set_profiler_enabled
    hsa_amd_queue_cu_set_mask hsa_amd_queue_set_priority
}

refuse! {
    hsa_executable_agent_global_variable_define hsa_amd_memory_async_copy_rect
    hsa_amd_signal_value_pointer hsa_amd_interop_map_buffer hsa_amd_interop_unmap_buffer
    hsa_amd_ipc_memory_attach hsa_amd_ipc_memory_create hsa_amd_ipc_memory_detach
    hsa_amd_svm_attributes_get hsa_amd_svm_attributes_set hsa_amd_svm_prefetch_async
    hsa_amd_vmem_address_free hsa_amd_vmem_address_reserve hsa_amd_vmem_export_shareable_handle
    hsa_amd_vmem_get_access hsa_amd_vmem_handle_create hsa_amd_vmem_handle_release
    hsa_amd_vmem_import_shareable_handle hsa_amd_vmem_map hsa_amd_vmem_set_access hsa_amd_vmem_unmap
    hsa_amd_image_create hsa_ext_image_create hsa_ext_image_create_with_layout
    hsa_ext_image_data_get_info hsa_ext_image_destroy hsa_ext_image_export hsa_ext_image_import
    hsa_ext_sampler_create hsa_ext_sampler_destroy
}
